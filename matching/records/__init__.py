"""Tables as cleaned, hashed columns. From here on a record is a row position and a pair is two of them."""
