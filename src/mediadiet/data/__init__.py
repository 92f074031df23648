"""Files and frames become logs and tables. Ids turn into dense integers here, once."""
