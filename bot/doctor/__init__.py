"""The checks of `vouch doctor`, one file for each thing that Vouch depends on."""
