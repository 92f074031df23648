"""What both wings need for evidence: folds of people, intervals and redraws within a period."""
