"""Getting graphs in and out: converters, readers, writers, datasets, generators and damage."""
