"""What the library needs and the book does not teach: tables, labels, checks and markup."""
