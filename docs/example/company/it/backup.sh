#!/bin/sh
# Nightly copy of the orders table. Author: Daniel Reyes
set -eu

target=/home/dreyes/backups/orders.sql
pg_dump --host 192.0.2.10 --table orders shop > "$target"
echo "Backup finished" | mail -s "Nightly backup" daniel.reyes@larkfield.example
