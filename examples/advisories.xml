<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
  <channel>
    <title>Example advisories</title>
    <link>https://cert.example.org/</link>
    <description>Made-up notices on the news in feed.xml, for trying threatsift. It is no source of security advice.</description>
    <item>
      <title>CVE-2024-21762: FortiOS SSL VPN under attack</title>
      <link>https://cert.example.org/notices/101</link>
      <pubDate>Tue, 03 Feb 2026 08:55:00 GMT</pubDate>
      <description>Attackers are actively exploiting CVE-2024-21762, a critical vulnerability (CVSS 9.8) in Fortinet FortiOS 7.2.0 through 7.2.6. It is fixed in FortiOS 7.2.7. Compromised firewalls call back to hxxps://fortigate-update[.]example/gate/login.php.</description>
    </item>
    <item>
      <title>CVE-2024-6387: remote code execution in the OpenSSH server</title>
      <link>https://cert.example.org/notices/102</link>
      <pubDate>Tue, 03 Feb 2026 07:20:00 GMT</pubDate>
      <description>OpenSSH 8.5p1 through 9.7p1 is vulnerable to a race condition that gives a remote attacker root (CVE-2024-6387, CVSS 8.1). Upgrade to OpenSSH 9.8p1, or set LoginGraceTime to 0.</description>
    </item>
    <item>
      <title>Buffer overflow in an image library reaches Microsoft Teams</title>
      <link>https://cert.example.org/notices/103</link>
      <pubDate>Tue, 03 Feb 2026 09:30:00 GMT</pubDate>
      <description>A crafted picture lets a remote attacker run code in Microsoft Teams before 1.6.00.26474. The vulnerability, CVE-2023-4863, lies in the WebP decoder.</description>
    </item>
  </channel>
</rss>
