module quorate.example/quorate

go 1.25.0
