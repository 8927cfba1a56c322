"""One pass over a recording in time order, in which a model answers each row before it learns."""
