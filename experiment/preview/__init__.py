"""What a protocol will be like, for `munin check` and the console's Design page. It opens no window."""
