<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
  <channel>
    <title>Example technology news</title>
    <link>https://news.example.org/</link>
    <description>A made-up morning of news, for trying threatsift. It is no source of security advice.</description>
    <item>
      <title>OpenSSH flaw lets remote attackers run code as root</title>
      <link>https://news.example.org/security/openssh-race-condition</link>
      <pubDate>Tue, 03 Feb 2026 06:10:00 GMT</pubDate>
      <description>A race condition in the signal handler of OpenSSH 8.5p1 through 9.7p1, tracked as CVE-2024-6387, allows unauthenticated remote code execution. The vulnerability is fixed in OpenSSH 9.8p1.</description>
    </item>
    <item>
      <title>A lighter laptop with a battery that lasts all week</title>
      <link>https://news.example.org/reviews/light-laptop</link>
      <pubDate>Tue, 03 Feb 2026 06:25:00 GMT</pubDate>
      <description>The new model weighs under a kilogram and has a brighter screen. The keyboard is shallow, but the speakers are the best that we have heard at this price.</description>
    </item>
    <item>
      <title>Phishing campaign steals payroll passwords with a fake sign-in page</title>
      <link>https://news.example.org/security/payroll-phishing</link>
      <pubDate>Tue, 03 Feb 2026 06:40:00 GMT</pubDate>
      <description><![CDATA[<p>Attackers are mailing staff a notice that their mailbox is full. The link reads
        <a href="http://microsoft-account.verify-signin.example/owa/login.php?session=8f3a1c">https://login.microsoftonline.com</a>
        but leads to a page that harvests credentials and one-time codes.</p>
        <p>A second wave uses hxxps://paypal-secure-update[.]example/webscr/confirm-account.php.</p>]]></description>
    </item>
    <item>
      <title>Unpatched servers still fall to the Log4j vulnerability</title>
      <link>https://news.example.org/security/log4j-still-exploited</link>
      <pubDate>Tue, 03 Feb 2026 07:00:00 GMT</pubDate>
      <description>Botnets continue to exploit CVE-2021-44228. Apache Log4j 2.0 through 2.14.1 allows an attacker who controls a log message to execute arbitrary code.</description>
    </item>
    <item>
      <title>Telescope finds water vapour around a distant planet</title>
      <link>https://news.example.org/science/water-vapour</link>
      <pubDate>Tue, 03 Feb 2026 07:15:00 GMT</pubDate>
      <description><![CDATA[<p>The planet is twice as wide as the Earth and circles its star every nine days.
        The <a href="https://www.example.org/astronomy/spectra">spectra</a> are free to download.</p>]]></description>
    </item>
    <item>
      <title>Memory corruption in the nginx resolver</title>
      <link>https://news.example.org/security/nginx-resolver</link>
      <pubDate>Tue, 03 Feb 2026 07:30:00 GMT</pubDate>
      <description>An off-by-one error in nginx before 1.20.1 allows an attacker who can forge DNS replies to crash a worker process or possibly run code (CVE-2021-23017).</description>
    </item>
    <item>
      <title>How we made our PostgreSQL reports ten times faster</title>
      <link>https://news.example.org/engineering/faster-reports</link>
      <pubDate>Tue, 03 Feb 2026 07:45:00 GMT</pubDate>
      <description>Partitioning one table and adding two indexes cut our nightly job from an hour to six minutes. Here are the query plans, before and after.</description>
    </item>
    <item>
      <title>Ransomware gang halts a shipping firm and leaks customer data</title>
      <link>https://news.example.org/security/shipping-ransomware</link>
      <pubDate>Tue, 03 Feb 2026 08:00:00 GMT</pubDate>
      <description>The intruders came in with a stolen VPN password, encrypted four hundred servers and demanded a ransom. The firm has confirmed the breach.</description>
    </item>
    <item>
      <title>City adds fifty electric buses to its fleet</title>
      <link>https://news.example.org/transport/electric-buses</link>
      <pubDate>Tue, 03 Feb 2026 08:20:00 GMT</pubDate>
      <description>The buses charge overnight at two depots and will serve the harbour routes from March. Fares stay the same.</description>
    </item>
    <item>
      <title>Firewall zero-day is exploited in the wild</title>
      <link>https://news.example.org/security/fortios-ssl-vpn</link>
      <pubDate>Tue, 03 Feb 2026 08:35:00 GMT</pubDate>
      <description>An out-of-bounds write in Fortinet FortiOS 7.4.0 through 7.4.2 and 7.2.0 through 7.2.6 allows an attacker to execute commands through crafted requests. Patch CVE-2024-21762 now, or turn off the SSL VPN.</description>
    </item>
    <item>
      <title>Teams that write things down hold fewer meetings</title>
      <link>https://news.example.org/work/fewer-meetings</link>
      <pubDate>Tue, 03 Feb 2026 08:50:00 GMT</pubDate>
      <description>A survey of two hundred offices finds that a short weekly memo saves each employee about three hours.</description>
    </item>
    <item>
      <title>Fake parcel texts spread a banking trojan</title>
      <link>https://news.example.org/security/parcel-trojan</link>
      <pubDate>Tue, 03 Feb 2026 09:05:00 GMT</pubDate>
      <description>The scam messages ask for a small redelivery fee at hxxp://dhl-parcel.redelivery-fee[.]example/track/verify.php?id=77120 and then push Android malware that steals banking logins.</description>
    </item>
  </channel>
</rss>
