"""What happens in a conversation, on any platform."""
