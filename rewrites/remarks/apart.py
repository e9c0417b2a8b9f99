def reasons_in(*a):
    return []
