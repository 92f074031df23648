"""Questions 2 and 3: how the diversity of diets changes, and what goes with widening."""
