cycles: []
archive: []
