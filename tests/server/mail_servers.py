"""Postfix, Exim and OpenSMTPD for a throw-away site. Each takes mail on loopback and hands it to Dovecot alone."""

import os
import subprocess
from pathlib import Path

from support import ROOT, program, unavailable

_UNPACKED = ROOT / ".venv/debian"  # Exim and OpenSMTPD cannot be installed beside Postfix

_POSTFIX = """
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file = {folder}/postfix.log
maillog_file_prefixes = {folder}
myhostname = mx.example.org
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks = 127.0.0.0/8
mydestination =
alias_maps =
alias_database =
virtual_mailbox_domains = example.org, example.com
virtual_alias_maps = inline:{{ office@example.org=ann@example.org }}
virtual_transport = lmtp:inet:[127.0.0.1]:{lmtp_port}
default_transport = error:only local delivery
relay_transport = error:only local delivery
smtpd_peername_lookup = no
smtp_dns_support_level = disabled
lmtp_dns_support_level = disabled
smtpd_sasl_auth_enable = yes
smtpd_sasl_type = dovecot
smtpd_sasl_path = {folder}/sasl
"""
_SERVICES = """
127.0.0.1:{smtp_port} inet n - n - - smtpd
pickup unix n - n 60 1 pickup
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
error unix - - n - - error
lmtp unix - - n - - lmtp
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
proxymap unix - - n - - proxymap
postlog unix-dgram n - n - 1 postlogd
"""
_EXIM = """
primary_hostname = mx.example.org
spool_directory = {folder}/spool
log_file_path = {folder}/spool/%s.log
pid_file_path = {folder}/spool/pid
local_interfaces = 127.0.0.1
daemon_smtp_ports = {smtp_port}
deliver_drop_privilege
disable_ipv6
keep_environment =
tls_advertise_hosts =
notifier_socket =
spamd_address = {spamd_address}
acl_smtp_rcpt = accept domains = example.org
acl_smtp_data = check_data

begin acl
check_data:
{acl}
accept

begin routers
dovecot:
  driver = manualroute
  domains = example.org
  route_list = * 127.0.0.1
  self = send
  transport = lmtp

begin transports
lmtp:
  driver = smtp
  protocol = lmtp
  port = {lmtp_port}
  allow_localhost

begin authenticators
plain:
  driver = plaintext
  public_name = PLAIN
  server_condition = ${{if eq{{$auth3}}{{secret}}}}
  server_set_id = $auth2
"""
_OPENSMTPD = """
{ours}
table users {{ "@" = nobody }}
listen on 127.0.0.1 port {smtp_port} hostname mx.example.org filter hamwise
action dovecot lmtp "127.0.0.1:{lmtp_port}" rcpt-to virtual <users>
match from any for domain example.org action dovecot
"""
# These two have their users and folders compiled in, so they get a private view of the files with those in it.
_PRIVATELY = """
set -e
mount --bind "$1/passwd" /etc/passwd
mount --bind "$1/group" /etc/group
mount --bind "$2/usr/libexec" /usr/libexec
for folder in /run /var/lib /var/spool; do mount -t tmpfs -o mode=755 none "$folder"; done
mkdir -p /var/lib/opensmtpd/empty
shift 2
exec "$@"
"""
_USERS = {"Debian-exim": 64001, "opensmtpd": 64002, "opensmtpq": 64003}


def postfix(site):
    config = site.folder / "postfix"
    config.mkdir()
    (config / "main.cf").write_text(_POSTFIX.format(**vars(site)) + site.shipped("postfix/main.cf"))
    (config / "master.cf").write_text(_SERVICES.format(**vars(site)))
    for path in config.iterdir():
        os.utime(path, (0, 0))  # Postfix waits for a newly written configuration to settle
    subprocess.run([program("postfix"), "-c", config, "check"], check=True, capture_output=True)
    programs = subprocess.check_output([program("postconf"), "-c", config, "-h", "daemon_directory"], text=True)
    return [f"{programs.strip()}/master", "-c", config, "-d"]


def exim(site, address="{private} variant=rspamd", acl=None):
    spamd_address = address.format(private=site.private, **vars(site.daemon))
    acl = acl or site.shipped("exim/acl_check_data")
    (site.folder / "exim.conf").write_text(_EXIM.format(spamd_address=spamd_address, acl=acl, **vars(site)))
    (site.folder / "spool").mkdir()
    os.chown(site.folder / "spool", _USERS["Debian-exim"], site.owner.pw_gid)
    return _unpacked(site, "exim4", "-C", site.folder / "exim.conf", "-bdf")


def opensmtpd(site):
    ours = site.shipped("opensmtpd/smtpd.conf")
    (site.folder / "smtpd.conf").write_text(_OPENSMTPD.format(ours=ours, **vars(site)))
    return _unpacked(site, "smtpd", "-d", "-f", site.folder / "smtpd.conf")


def _unpacked(site, name, *arguments):
    if not (path := _UNPACKED / "usr/sbin" / name).exists():
        unavailable(f"{name} is not unpacked; run make test-programs")
    if subprocess.run([program("unshare"), "--mount", "true"], capture_output=True).returncode:
        unavailable(f"{name} needs a mount namespace")
    users = "".join(f"{user}:x:{uid}:{site.owner.pw_gid}::/:/bin/false\n" for user, uid in _USERS.items())
    (site.folder / "passwd").write_text(users + Path("/etc/passwd").read_text())
    groups = "".join(f"{user}:x:{gid}:\n" for user, gid in _USERS.items())
    groups += f"hamwise-teach:x:{site.private.stat().st_gid}:Debian-exim\n"
    (site.folder / "group").write_text(groups + Path("/etc/group").read_text())
    return [program("unshare"), "--mount", "sh", "-c", _PRIVATELY, "sh", site.folder, _UNPACKED, path, *arguments]
