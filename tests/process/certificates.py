"""Self-signed certificates for 127.0.0.1."""

import ssl
import subprocess


def make_certificate(folder, name, password=None):
    """Writes NAME.crt and NAME.key, and returns the http_options that name them."""
    certificate, key = str(folder / f"{name}.crt"), str(folder / f"{name}.key")
    command = [
        *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
        *("-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"),
        *("-out", certificate, "-keyout", key),
        *(("-passout", f"pass:{password}") if password else ("-noenc",)),
    ]
    subprocess.run(command, check=True, capture_output=True)
    return {"ssl_certfile": certificate, "ssl_keyfile": key, "ssl_keyfile_password": password}


def trusting(options):
    return ssl.create_default_context(cafile=options["ssl_certfile"])
