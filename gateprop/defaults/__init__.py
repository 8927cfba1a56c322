"""From a user's few choices and the data to a whole network and a plan for training it."""
