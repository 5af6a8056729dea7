// A scripted OAuth token server, whose refresh tokens work only once. The first is "refresh-0",
// and the access token that goes with it, "access-0", has expired.
'use strict';
const { setTimeout } = require('node:timers/promises');

// A grant is slow and a refusal is quick, so that agents that start together are all refreshing at once.
const grantDelay = 4000;
const refreshes = [];
let generation = 0;

async function refresh(body) {
  const token = body.match(/refresh-\w+/)?.[0];
  refreshes.push(token);
  if (token !== `refresh-${generation}`) return [400, { error: 'invalid_grant', error_description: 'Refresh token not found or invalid' }];
  const granted = ++generation;
  await setTimeout(grantDelay);
  return [200, { access_token: `access-${granted}`, refresh_token: `refresh-${granted}`, expires_in: 28800, scope: 'user:inference' }];
}

const isExpired = (authorization) => Boolean(authorization?.endsWith('access-0'));

module.exports = { refresh, refreshes, isExpired };
