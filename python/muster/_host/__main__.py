from muster._host import app_folder

with app_folder.Hidden():
    from muster._host.main import main

# A child that multiprocessing spawns may import this module again.
if __name__ == "__main__":
    main()
