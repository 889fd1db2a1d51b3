"""From a picture to MNIST-style images: decode, mask the ink, find the digits, order them, normalise them."""
