"""Tables, transactions and the vector indexes."""
