from hamwise.cli import console

console()
