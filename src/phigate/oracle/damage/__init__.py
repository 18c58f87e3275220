"""What an export lost that its readers need."""
