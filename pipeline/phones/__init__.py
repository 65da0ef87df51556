"""Text becomes phones, and phone HMMs align them with the speech."""
