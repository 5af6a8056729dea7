{:system {:mirrors {#".+" {:name "debian" :url "file:///usr/share/maven-repo" :checksum :ignore}}}}
