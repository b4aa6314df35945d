"""A front end as the voice of an agent framework. Each module needs the extra of its name."""
