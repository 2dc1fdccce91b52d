"""From the network's logits to probabilities, links and clusters."""
