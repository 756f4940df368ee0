"""A course's glossary, and finding its terms in files."""
