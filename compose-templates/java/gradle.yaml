# Goes on top of the java template when the repository has no pom.xml.
services:
  workspace:
    build:
      args:
        IMAGE: ${SANDBOX_GRADLE_IMAGE:-gradle:9.7.1-jdk21}
        FLAVOR: gradle
    volumes: !override
      - ${WORKTREE_PATH}:/workspace
      # Gradle's locks on its dependencies do not work between containers, so those are each sandbox's own.
      - gradle-home:/gradle
      - {type: volume, source: gradle-cache, target: /cache, volume: {nocopy: true}}
    environment: !override
      GRADLE_USER_HOME: /gradle

volumes:
  gradle-home:
  gradle-cache:
    x-sandbox:
      shared: true
