parameters: {"dimensions":"600","points":"400"}
time: 0.400522s
