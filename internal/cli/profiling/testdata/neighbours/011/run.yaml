parameters: {"dimensions":"300","points":"600"}
time: 0.293156s
