<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
  <channel>
    <title>Example incident reports</title>
    <link>https://incidents.example.org/</link>
    <description>Invented reports about an invented company.</description>
    <item>
      <title>Examplepay discloses a data breach after attackers stole payroll records</title>
      <link>https://incidents.example.org/examplepay-breach</link>
      <pubDate>Tue, 03 Feb 2026 07:50:00 GMT</pubDate>
      <description>Payroll provider Examplepay says that attackers breached its support portal and stole the names and bank details of its customers' staff. It has reset all API keys, and asks customers to watch for phishing.</description>
    </item>
  </channel>
</rss>
