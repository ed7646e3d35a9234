parameters: {"dimensions":"300","points":"100"}
time: 0.020581s
