"""The geometry of linear knowledge on classes of worlds: shape, volume and centre of mass."""
