"""The vector mark: loops whose iterations become the lanes of `vector` ops."""
