"""A bound at any size, as a sum of small SDPs (after Croella, Piccialli and Sudoso, 2025).

Cut a cover's clusters down to a block of the items, and measure each from its own mean in that block. The
cost can only fall, so bounds on the blocks add up to a bound on the whole.
"""
