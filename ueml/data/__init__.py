"""Tables: the catalogue, downloads, reading, encoding, splits and SMOTE."""
