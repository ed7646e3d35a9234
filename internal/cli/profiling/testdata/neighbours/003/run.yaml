parameters: {"dimensions":"600","points":"100"}
time: 0.068982s
