"""What people do with lectures. No feature imports another."""
