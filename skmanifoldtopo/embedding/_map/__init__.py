"""A picture of the neighbour graph, in the manner of t-SNE and UMAP."""
