"""A module for each container. `reading` tells them apart, and `writing` chooses among them."""
