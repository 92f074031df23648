"""`python -m mediadiet`"""

from mediadiet.cli import main

if __name__ == "__main__":
    main()
