# A workspace with a JDK, Maven and git. Add services with `addons` in sandbox.yaml.
services:
  workspace:
    build:
      context: ../toolchain
      target: plain
      args:
        IMAGE: ${SANDBOX_JAVA_IMAGE:-maven:3.9.16-eclipse-temurin-21}
    volumes:
      - ${WORKTREE_PATH}:/workspace
      # nocopy makes a volume the host user's.
      - {type: volume, source: maven-target, target: /workspace/target, volume: {nocopy: true}}
      - {type: volume, source: maven-cache, target: /cache, volume: {nocopy: true}}
    environment:
      # The image names a folder here, which mvnw would take for a goal.
      MAVEN_CONFIG: ""
      MAVEN_USER_HOME: /cache/wrapper
      # Sandboxes share downloads under file locks, and each keeps apart what `mvn install` makes.
      # `clean` can empty target, but not delete it.
      MAVEN_OPTS: >-
        -Duser.home=/home/sandbox -Dmaven.repo.local=/cache/repository
        -Daether.syncContext.named.factory=file-lock -Daether.syncContext.named.nameMapper=file-gav
        -Daether.enhancedLocalRepository.split=true
        -Daether.enhancedLocalRepository.localPrefix=installed/${COMPOSE_PROJECT_NAME}
        -Dmaven.clean.failOnError=false

volumes:
  maven-target:
  maven-cache:
    x-sandbox:
      shared: true
