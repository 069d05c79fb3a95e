"""Independences and polynomials: a bilinear program, its relaxations and its local optima."""
