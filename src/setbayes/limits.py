"""The stated limits. docs/limits.md explains them to users."""

FILE_BYTES = 50_000_000
BRACKETS = 1_000  # open at once
NESTING = 100  # operators inside one another, in one statement
VALUES = 100_000  # of one variable
ALL_VALUES = 2**20  # of all declared variables together
DEGREE = 1_000  # factors that a let multiplies, with those of the lets in it
DIGITS = 1_000  # of one number
EXPONENT = 300  # of ten, either way
TABLE_CELLS = 2**22  # of the table of one formula, and of all cliques of a junction tree
FACES = 20_000  # of a set that is given by corners or by masses
