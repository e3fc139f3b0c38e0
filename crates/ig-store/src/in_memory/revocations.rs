use std::sync::Arc;

use ig_store_traits::{KillSwitch, Obstacle, Page, Revocation, RevocationStore, Target};
use ig_store_traits::{MarkStore, StoreError, async_trait};

use super::store::{InMemoryStore, Obstacles, page_of};
use crate::lock::lock;

#[async_trait]
impl RevocationStore for InMemoryStore {
    async fn revoke(&self, revocation: Revocation) -> Result<(), StoreError> {
        let mut obstacles = lock(&self.revocations);
        let tenants = obstacles.tenants_by_id.entry(revocation.id.clone()).or_default();
        if !tenants.contains(&revocation.tenant) {
            tenants.push(revocation.tenant.clone());
            obstacles.oldest_first.push(revocation);
        }
        Ok(())
    }

    async fn revocations(
        &self,
        tenant: Option<&str>,
        page: Page,
    ) -> Result<Vec<Revocation>, StoreError> {
        let is_wanted = |it: &&Revocation| tenant.is_none() || it.tenant.as_deref() == tenant;
        Ok(page_of(lock(&self.revocations).oldest_first.iter().rev().filter(is_wanted), page))
    }

    async fn engage(&self, switch: KillSwitch) -> Result<(), StoreError> {
        let switches = &mut lock(&self.revocations).switches;
        switches.retain(|other| other.target != switch.target);
        switches.push(switch);
        Ok(())
    }

    async fn release(&self, target: Target) -> Result<(), StoreError> {
        lock(&self.revocations).switches.retain(|switch| switch.target != target);
        Ok(())
    }

    async fn kill_switches(&self) -> Result<Vec<KillSwitch>, StoreError> {
        Ok(lock(&self.revocations).switches.clone())
    }

    /// It cannot lose writes while the process runs.
    fn marks(self: Arc<Self>) -> Option<Arc<dyn MarkStore>> {
        None
    }

    async fn obstacle(
        &self,
        tenant: &str,
        agent: &str,
        ids: &[String],
    ) -> Result<Option<Obstacle>, StoreError> {
        // A guard calls this on every request, so it allocates nothing unless it finds a kill
        // switch.
        let Obstacles { tenants_by_id, switches, .. } = &*lock(&self.revocations);
        let targets = switches.iter().map(|switch| &switch.target);
        let halting = targets.filter(|target| halts(target, tenant, agent));
        if let Some(widest) = halting.min_by_key(|target| narrowness(target)) {
            return Ok(Some(Obstacle::Halted(widest.clone())));
        }
        let mut revoked_in = ids.iter().filter_map(|id| tenants_by_id.get(id)).flatten();
        let is_revoked = revoked_in.any(|only| only.as_ref().is_none_or(|only| only == tenant));
        Ok(is_revoked.then_some(Obstacle::Revoked))
    }
}

fn halts(target: &Target, callers_tenant: &str, caller: &str) -> bool {
    match target {
        Target::Global => true,
        Target::Tenant(tenant) => tenant == callers_tenant,
        Target::Agent { tenant, agent } => tenant == callers_tenant && agent == caller,
    }
}

fn narrowness(target: &Target) -> u8 {
    match target {
        Target::Global => 0,
        Target::Tenant(_) => 1,
        Target::Agent { .. } => 2,
    }
}
