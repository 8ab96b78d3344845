"""`vouch backup` and `vouch restore`, over an ordinary connection and with an ordinary role."""
