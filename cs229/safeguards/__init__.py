"""Input validation and numerical safeguards for the textbook algorithms."""
