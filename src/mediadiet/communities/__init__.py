"""Question 1: communities of outlets, their scores and their evidence."""
