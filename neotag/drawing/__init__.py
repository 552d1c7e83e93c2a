"""Where each item lies in the plane, and which colour it has: for the plots, and for Gephi."""
