"""`python -m mediadiet`"""

from mediadiet.cli import main

main()
