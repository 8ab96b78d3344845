"""Which network addresses a link from chat may lead to."""

from ipaddress import IPv6Address, ip_address, ip_network

_GLOBAL_UNICAST = ip_network("2000::/3")  # Leaves out IPv4-mapped, NAT64, unique local, link-local and multicast.
# Listed because `is_global` disagrees about them from one Python release to the next.
_SPECIAL = tuple(
    map(
        ip_network,
        (
            "192.0.0.0/24",  # Protocol assignments.
            "192.88.99.0/24",  # 6to4 relays.
            "168.63.129.16/32",  # Azure's host services, at an address that looks public.
            "2001::/23",  # Protocol assignments, Teredo among them.
            "2002::/16",  # 6to4.
            "3fff::/20",  # Documentation.
        ),
    )
)


def is_public(address: str) -> bool:
    """Whether this IP address is an ordinary one on the internet. Anything that is not an IP address is not."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return False
    if isinstance(parsed, IPv6Address) and parsed not in _GLOBAL_UNICAST:
        return False
    return parsed.is_global and not parsed.is_multicast and not any(parsed in network for network in _SPECIAL)
