from muster._host import app_folder

with app_folder.Hidden():
    from muster._host.main import main

main()
